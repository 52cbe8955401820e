import sys

from mhqg_lib.cli import main

sys.exit(main())
