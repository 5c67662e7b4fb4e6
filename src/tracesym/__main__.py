import sys

from tracesym.cli.main import main

sys.exit(main())
