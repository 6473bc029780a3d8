//! A file in, a PDF and page images out. Knows nothing of queues.
