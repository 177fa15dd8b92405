"""Widgets, colours and icons that several views share."""
