# Real Postfix and Sendmail, for the tests and benchmarks that run private instances of them (tools/mta/instances.py).
# They are unpacked under build/, never installed; only the libraries that they need are.

MTA_PACKAGES := postfix sendmail-bin sendmail-cf
BENCHMARKS += bench-milter

.PHONY: mtas bench-milter

mtas: build/mta/isolate.so build/mta/ready

build/mta/ready:
	@scripts/unpack-packages build/mta $(MTA_PACKAGES)
	@scripts/need-packages m4 $$(LC_ALL=C apt-cache depends $(MTA_PACKAGES) | awk '$$1 == "Depends:" && $$2 ~ /^lib/ { print $$2 }')
	@touch $@

build/mta/isolate.so: tests/e2e/mta/isolate.c
	@mkdir -p $(@D)
	@$(CC) $(SOURCE_FLAGS) $(WARNINGS) -O1 -U_FORTIFY_SOURCE -shared -fPIC -o $@ $<

bench-milter: build-packages
	@scripts/need-packages redis-server
	@$(MAKE) --no-print-directory -j$(JOBS) all $(addprefix build/bench_,addresses milter_client milter_idle pipeline)
	@PYTHONPATH=tools/mta $(PYTHON) -B tools/bench/bench_milter.py
