"""Opening, importing, building, analysing and exporting, as every front end does them. No Qt and no argparse."""
