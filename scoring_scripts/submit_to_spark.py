"""Any fraudlang command as an application for spark-submit:

spark-submit --master yarn scoring_scripts/submit_to_spark.py \\
    score hdfs:///listings --model models/listings --engine spark --output hdfs:///scores

It exits with 1 on failure, and running it again stores nothing twice.
"""

from fraudlang.cli import main

if __name__ == "__main__":
    main()
