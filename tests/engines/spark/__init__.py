"""A package, so that its tests share one Spark, which stops after the last of them."""
