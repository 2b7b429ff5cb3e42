# Real clients of the zones. Unbound and SpamAssassin are unpacked under build/, and only their libraries are installed.

TEST_PACKAGES += python3-dnspython

.PHONY: zone-clients

zone-clients:
	@scripts/unpack-packages build/dns unbound spamassassin
	@scripts/need-packages iproute2 mount $$(LC_ALL=C apt-cache depends unbound spamassassin | awk '$$1 == "Depends:" && $$2 ~ /^lib/ { print $$2 }')

test-e2e: zone-clients
