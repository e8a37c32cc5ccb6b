"""The Python interface. Its public names are those of `roofline_gui`, which loads them from here when asked."""
