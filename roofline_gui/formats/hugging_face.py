"""Where the first release had the reader of a Hugging Face config.json, which is now in `formats.models`."""

from roofline_gui.formats.models.reading import read_config

__all__ = ["read_config"]
