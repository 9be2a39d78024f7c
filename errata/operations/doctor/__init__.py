"""What `errata doctor` checks. It only looks: it makes no topic, starts no server and downloads nothing."""
