# Prometheus alert rules for openbook. See docs/operations.md. They expect a scrape job named openbook.
# Every server of a book reports the same sources, so each rule joins their series. Give each book's job a `book` label.
groups:
  - name: openbook
    rules:
      - alert: OpenbookDown
        expr: up{job="openbook"} == 0 or absent(up{job="openbook"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: openbook can't be scraped, so no other alert of its can fire.
          description: Check that the server runs, and that Prometheus has a valid admin key.

      - alert: OpenbookBookUnreadable
        expr: openbook_book_readable == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The server can't read its book.
          description: Its log has the cause.

      - alert: OpenbookSourceFailing
        expr: max by (book, source) (openbook_source_failing) == 1
        for: 20m  # Long enough for two retries.
        labels: {severity: warning}
        annotations:
          summary: The source {{ $labels.source }} is failing.
          description: The Sources tab and `openbook status` give the reason.

      - alert: OpenbookSourceOverdue
        expr: max by (book, source) (openbook_source_overdue) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The source {{ $labels.source }} has missed a scheduled sync.
          description: Check that `openbook serve` or `openbook sync --watch` runs its schedule.

      - alert: OpenbookDocumentsFailing
        # Only a rise counts: most shared drives hold a file that never can be read.
        expr: >
          max by (book, source) (openbook_source_failed_documents)
          > max by (book, source) (min_over_time(openbook_source_failed_documents[1d]))
        for: 1h
        labels: {severity: info}
        annotations:
          summary: More files of {{ $labels.source }} can't be read than before.
          description: The Sources tab and `openbook status` name them.

      - alert: OpenbookEmbeddingStalled
        # Sources wait for one another, so only the whole book's backlog shows a stall.
        expr: >
          sum by (book) (max by (book, source) (openbook_source_backlog_chunks))
          >= sum by (book) (max by (book, source) (openbook_source_backlog_chunks offset 30m)) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Chunks wait for their vectors, and are not getting fewer.
          description: Only keywords find them. Check the embedder, then run `openbook sync`.

      - alert: OpenbookRequestsFailing
        expr: >
          sum by (book) (rate(openbook_requests_total{status=~"5.."}[10m]))
          / sum by (book) (rate(openbook_requests_total[10m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: More than one request in twenty fails.
          description: The server's log has the causes.
