"""`python -m gnnviz`."""

from gnnviz.cli import main

raise SystemExit(main())
