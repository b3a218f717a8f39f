import sys

from corpusprep.cli import main

sys.exit(main())
