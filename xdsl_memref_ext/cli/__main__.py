import sys

from xdsl_memref_ext.cli import main

sys.exit(main())
