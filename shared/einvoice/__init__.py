"""Posted ERP documents to XRechnung and ZUGFeRD: validated, archived, and mailed exactly once."""
