"""Recovery of a deck from a recording: stills, the slide area, comparison, and assembly."""
