"""Back-off models in the formats of other toolkits."""
