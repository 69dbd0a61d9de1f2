from wraner.cli.main import main

raise SystemExit(main())
