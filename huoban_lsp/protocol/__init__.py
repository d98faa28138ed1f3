"""What Huoban's objects mean: events, Requirements, Policies, digests and plans."""
