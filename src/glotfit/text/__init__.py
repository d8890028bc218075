"""From text to windows of subword ids."""
