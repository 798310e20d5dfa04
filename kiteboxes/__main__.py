import sys

from kiteboxes.cli import main

sys.exit(main())
