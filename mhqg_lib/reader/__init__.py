"""UnifiedQA-MH, the kit's reader: the model that answers questions. `docs/reader.md` is the manual."""
