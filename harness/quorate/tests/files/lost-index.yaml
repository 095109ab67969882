version: 1
name: lost-index
about: Typesense drops a field from its index. It keeps every document, and no search finds them.
timings: short
steps:
  - run:
      node: {hosting: leader}
      command:
        - sh
        - -euc
        - |
          pid=$(pgrep -x typesense-serve)
          key=$(tr '\0' '\n' <"/proc/$pid/environ" | sed -n 's/^TYPESENSE_API_KEY=//p')
          nsenter -t "$pid" -n curl -fsS -X PATCH -H "x-typesense-api-key: $key" 127.0.0.1:8108/collections/quorate \
            -d '{"fields": [{"name": "word", "drop": true}]}'
