"""An office's register of incoming and outgoing letters, whose attachments have previews."""
