"""What older formats did not save, worked out as the release that wrote them did."""
