"""Labelled sets, the faces in them, and the forgeries, degradations and batches made from those."""
