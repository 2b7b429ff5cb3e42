# The web page: its files are built into the daemon, linted, type-checked and tested in Chromium.

PAGE := milter/web/page
TEST_PACKAGES += chromium chromium-driver python3-selenium python3-jsonschema curl

$(call objects,milter/web/assets.c): $(wildcard $(PAGE)/*)

.PHONY: demo-web lint-web

# Serves the page on loopback, with made-up lists and verdicts, until it is interrupted.
demo-web: build-packages
	@$(SUBMAKE) all $(OUT)/made-up-verdicts
	@$(PYTHON) -B examples/demo_web.py

$(OUT)/made-up-verdicts: $(call objects,examples/made_up_verdicts.c) $(LIBRARY)
	$(LINK)

test-e2e: web-test-tools
lint: lint-web

.PHONY: web-test-tools
web-test-tools:
	@$(SUBMAKE) $(OUT)/made-up-verdicts

lint-web:
	@scripts/need-packages eslint node-typescript
	@NODE_PATH=/usr/share/nodejs eslint -f unix --max-warnings 0 $(PAGE)
	@NODE_PATH=/usr/share/nodejs tsc -p milter/web

# Real Exim and nginx, for the tests of the policy server and of a proxy. They are unpacked, never installed.
PEER_PACKAGES := exim4-daemon-light nginx

build/peers/ready:
	@scripts/unpack-packages build/peers $(PEER_PACKAGES)
	@scripts/need-packages libnss-wrapper \
		$$(LC_ALL=C apt-cache depends $(PEER_PACKAGES) | awk '$$1 == "Depends:" && $$2 ~ /^lib/ { print $$2 }')
	@touch $@
