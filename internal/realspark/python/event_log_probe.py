"""The PySpark counterpart of EventLogProbe.java, with the same arguments and output."""

import os
import sys

from pyspark import SparkConf
from pyspark.sql import SparkSession


def build_conf(log_directory, workload, settings):
    os.makedirs(log_directory, exist_ok=True)
    conf = SparkConf().setMaster("local[2]").setAppName(workload)
    conf.set("spark.eventLog.enabled", "true")
    conf.set("spark.eventLog.dir", "file://" + log_directory)
    conf.set("spark.cleaner.referenceTracking", "false")
    conf.set("spark.sql.files.openCostInBytes", "134217728")
    return conf.setAll(setting.split("=", 1) for setting in settings)


def load_data(session, data_directory, workload):
    if workload == "pyspark-rdd":
        return session.sparkContext.textFile(data_directory + "/wide", 1).map(str.upper)
    if workload == "pyspark-dataframe":
        return session.read.text(data_directory + "/wide")
    raise ValueError("unknown workload " + workload)


def print_cached_blocks(session, name):
    block_sizes = []
    for status in session.sparkContext._jsc.sc().env().blockManager().master().getStorageStatus():
        blocks = status.rddBlocks().valuesIterator()
        while blocks.hasNext():
            block_sizes.append(blocks.next().memSize())
    print(name, sum(size > 0 for size in block_sizes), sum(block_sizes))


def run_applications(data_directory, log_directory, *applications):
    for application in applications:
        name, workload, *settings = application.split(",")
        conf = build_conf(os.path.join(log_directory, name), workload, settings)
        session = SparkSession.builder.config(conf=conf).getOrCreate()
        session.sparkContext.setLogLevel("OFF")
        data = load_data(session, data_directory, workload).cache()
        data.count()
        data.count()
        print_cached_blocks(session, name)
        session.stop()


run_applications(*sys.argv[1:])
