version: v2
lint:
  use:
    - STANDARD
    - COMMENTS
  except:
    # Google's API style returns the resource itself, so several RPCs share a response.
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_RESPONSE_STANDARD_NAME
breaking:
  use:
    - FILE
