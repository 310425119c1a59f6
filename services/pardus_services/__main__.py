from pardus_services.cli import main

main()
