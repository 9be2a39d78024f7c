server:
  tokens:
    agents: {rights: [produce], env: ERRATA_PRODUCE_TOKEN}
    monitoring: {rights: [read], env: ERRATA_READ_TOKEN}
    # Give each person a token of their own: its name is recorded with what they decide.
    reviewer: {rights: [read, review], env: ERRATA_REVIEW_TOKEN}
