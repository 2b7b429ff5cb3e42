# `make install` and `make uninstall`, with PREFIX and DESTDIR; `make deb`, which leaves the package in build/.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
SBINDIR ?= $(PREFIX)/sbin
DATADIR ?= $(PREFIX)/share
UNITDIR ?= $(PREFIX)/lib/systemd/system
SYSUSERSDIR ?= $(PREFIX)/lib/sysusers.d
DOCDIR ?= $(DATADIR)/doc/bloomgate

PAGES := man1/bloomgate.1 man1/bloomgate-spark.1 man5/bloomgate.conf.5 man8/bloomgate-milter.8
MANUAL := $(addprefix $(OUT)/manual/,$(notdir $(PAGES)) bloomgate.conf bloomgate.bash)
UNITS := bloomgate.service bloomgate.socket bloomgate-dns.socket bloomgate-policy.socket bloomgate-update.service bloomgate-update.timer

.PHONY: manual install uninstall deb

manual: $(MANUAL)

$(OUT)/make-manual: $(call objects,tools/cli/manual/main.c) $(LIBRARY)
	$(LINK)

$(OUT)/manual/%: $(OUT)/make-manual $(OUT)/bloomgate-milter
	@mkdir -p $(@D)
	@$(EMULATOR) $(OUT)/bloomgate-milter --help | $(EMULATOR) $< $* >$@

install: all manual
	install -D $(OUT)/bloomgate "$(DESTDIR)$(BINDIR)/bloomgate"
	install -D tools/filter/spark/bloomgate-spark "$(DESTDIR)$(BINDIR)/bloomgate-spark"
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/bloomgate" tools/filter/spark/bloomgate_spark.py examples/starter-helo.txt
	install -D $(OUT)/bloomgate-milter "$(DESTDIR)$(SBINDIR)/bloomgate-milter"
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/man/man1" $(OUT)/manual/*.1
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/man/man5" $(OUT)/manual/*.5
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/man/man8" $(OUT)/manual/*.8
	install -D -m 644 $(OUT)/manual/bloomgate.bash "$(DESTDIR)$(DATADIR)/bash-completion/completions/bloomgate"
	install -D -m 644 -t "$(DESTDIR)$(DOCDIR)" README.md CHANGELOG.md
	install -D -m 644 -t "$(DESTDIR)$(DOCDIR)/docs" $(wildcard docs/*.*)
	install -D -m 644 -t "$(DESTDIR)$(DOCDIR)/docs/formats" $(wildcard docs/formats/*.*)
	install -D -m 644 -t "$(DESTDIR)$(DOCDIR)/examples" $(OUT)/manual/bloomgate.conf $(wildcard examples/*.*)
	sed -i 's|= /usr/share/|= $(PREFIX)/share/|' "$(DESTDIR)$(DOCDIR)/examples/starter.conf"
	install -D -m 644 systemd/bloomgate.sysusers "$(DESTDIR)$(SYSUSERSDIR)/bloomgate.conf"
	install -D -m 644 -t "$(DESTDIR)$(UNITDIR)" $(UNITS:%=systemd/%)
	cd "$(DESTDIR)$(UNITDIR)" && sed -i -e 's|=/usr/bin/|=$(BINDIR)/|' -e 's|=/usr/sbin/|=$(SBINDIR)/|' $(UNITS)

uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/bloomgate" "$(DESTDIR)$(BINDIR)/bloomgate-spark" "$(DESTDIR)$(SBINDIR)/bloomgate-milter"
	rm -f $(PAGES:%="$(DESTDIR)$(DATADIR)/man/%")
	rm -f "$(DESTDIR)$(DATADIR)/bash-completion/completions/bloomgate" "$(DESTDIR)$(SYSUSERSDIR)/bloomgate.conf"
	rm -f $(UNITS:%="$(DESTDIR)$(UNITDIR)/%")
	rm -rf "$(DESTDIR)$(DOCDIR)" "$(DESTDIR)$(PREFIX)/share/bloomgate"

# Built in a copy, since Debian's tools clean the tree and write beside it.
deb:
	@scripts/need-packages $(BUILD_PACKAGES) debhelper fakeroot lintian $$(apt-cache -q pkgnames systemd-dev | grep -x systemd-dev || echo systemd)
	rm -rf build/deb && mkdir -p build/deb/bloomgate
	tar -c --exclude=./build --exclude=./.git . | tar -x -C build/deb/bloomgate
	cd build/deb/bloomgate && env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage --build=binary --no-sign
	lintian --fail-on error build/deb/bloomgate_*.changes
	cp build/deb/bloomgate_*.deb build/
