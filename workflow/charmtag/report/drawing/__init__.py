"""What all figures are drawn with: a canvas, its texts, panels, legends and styles."""
