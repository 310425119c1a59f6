.PHONY: test-browser

test-browser: dev tools
	$(BIN)/pytest tests/browser
