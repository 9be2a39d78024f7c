from errata.cli.main import main

raise SystemExit(main())
