import java.io.*;
import java.sql.*;
import java.util.*;
import org.apache.spark.*;
import org.apache.spark.api.java.*;
import org.apache.spark.sql.*;
import org.apache.spark.storage.*;
import scala.Tuple2;

/**
 * EventLogProbe DATA_DIRECTORY LOG_DIRECTORY APPLICATION... runs each application in its own SparkContext.
 * An application is NAME,WORKLOAD[,KEY=VALUE...]. Its event log goes to LOG_DIRECTORY/NAME.
 * For each it prints NAME, and the count and total size of the RDD blocks that the block managers have in memory at its end.
 */
public class EventLogProbe {
  static final String JDBC_URL = "jdbc:derby:memory:probe;create=true";
  static final int JDBC_ROWS_PER_PARTITION = 1000;
  static String dataDirectory;
  static String logDirectory;

  public static void main(String[] args) throws Exception {
    dataDirectory = args[0];
    logDirectory = args[1];
    for (String application : Arrays.copyOfRange(args, 2, args.length)) {
      String[] fields = application.split(",(?![0-9])");
      SparkSession session = SparkSession.builder().config(buildConf(fields)).getOrCreate();
      runWorkload(session, fields[1]);
      printCachedBlocks(fields[0]);
      session.stop();
      SparkSession.clearActiveSession();
      SparkSession.clearDefaultSession();
    }
    System.exit(0);
  }

  static SparkConf buildConf(String[] fields) {
    File directory = new File(logDirectory, fields[0]);
    directory.mkdirs();
    SparkConf conf = new SparkConf().setMaster("local[2]").setAppName(fields[1])
        .set("spark.eventLog.enabled", "true")
        .set("spark.eventLog.dir", directory.toURI().toString())
        // The cleaner would unpersist an RDD at a garbage collection, before printCachedBlocks.
        .set("spark.cleaner.referenceTracking", "false")
        .set("spark.sql.files.openCostInBytes", "134217728")
        .set("spark.sql.shuffle.partitions", "4");
    for (String setting : Arrays.copyOfRange(fields, 2, fields.length)) {
      String[] keyAndValue = setting.split("=", 2);
      conf.set(keyAndValue[0], keyAndValue[1]);
    }
    return conf;
  }

  static void runWorkload(SparkSession session, String workload) throws Exception {
    JavaSparkContext spark = JavaSparkContext.fromSparkContext(session.sparkContext());
    spark.setLogLevel("OFF");
    JavaRDD<String> lines = spark.textFile(dataDirectory + "/narrow", 1).setName("lines");
    switch (workload) {
      case "strings":
        countTwice(lines.cache());
        break;
      case "rows":
        countTwice(spark.textFile(dataDirectory + "/fields", 1).map(line -> RowFactory.create((Object[]) line.split(","))).cache());
        break;
      case "dataframe":
        countTwice(session.read().text(dataDirectory + "/wide").cache());
        break;
      case "low-cardinality":
        countTwice(session.read().schema("id long, category string").csv(dataDirectory + "/categories").cache());
        break;
      case "jdbc":
        countTwice(readTable(session).persist(StorageLevel.MEMORY_ONLY()));
        break;
      case "shuffle":
        countTwice(lines.cache());
        lines.filter(line -> line.charAt(0) < '4').mapToPair(line -> new Tuple2<>(line.substring(0, 4), line)).groupByKey(2).count();
        break;
      case "sql-shuffle":
        Dataset<Row> wideLines = session.read().text(dataDirectory + "/wide").cache();
        countTwice(wideLines);
        wideLines.filter("value < '4'").repartition(2).sortWithinPartitions("value").foreachPartition((Iterator<Row> rows) -> {
          while (rows.hasNext()) rows.next();
        });
        break;
      case "serialized":
        countTwice(lines.persist(StorageLevel.MEMORY_AND_DISK_SER()));
        break;
      case "take-first":
        lines.cache().take(1);
        countTwice(lines);
        break;
      case "chained":
        countTwice(lines.cache().map(line -> line + line).setName("doubled").cache());
        lines.count();
        break;
      case "replaced":
        countTwice(lines.cache());
        lines.unpersist(true);
        countTwice(lines.map(line -> line + line).cache());
        break;
      case "after-shuffle":
        countTwice(lines.repartition(3).cache());
        break;
      case "serve":
        countTwice(lines.cache());
        serveUntilEndOfInput(spark);
        break;
      default:
        runUnmeasurableWorkload(spark, lines, workload);
    }
  }

  /** Runs a workload whose default event log does not contain the size of a cache. */
  static void runUnmeasurableWorkload(JavaSparkContext spark, JavaRDD<String> lines, String workload) {
    switch (workload) {
      case "uncached":
        countTwice(lines);
        break;
      case "disk-only":
        countTwice(lines.persist(StorageLevel.DISK_ONLY()));
        break;
      case "objects-on-disk":
        countTwice(lines.persist(StorageLevel.MEMORY_AND_DISK()));
        break;
      case "never-read":
        lines.cache().count();
        break;
      case "take":
        lines.cache().count();
        lines.take(1);
        break;
      case "coalesce":
        lines.cache().count();
        lines.coalesce(2).count();
        break;
      case "union":
        lines.cache().count();
        lines.union(lines).count();
        break;
      case "zip":
        lines.cache().count();
        lines.zip(spark.textFile(dataDirectory + "/narrow", 1)).count();
        break;
      case "failed-build":
        try {
          lines.filter(line -> 1 / (3 - TaskContext.getPartitionId()) >= 0).cache().count();
          throw new IllegalStateException("the task for partition 3 did not fail");
        } catch (Exception e) {
          if (!(e instanceof SparkException)) throw e;
        }
        break;
      default:
        throw new IllegalArgumentException("unknown workload " + workload);
    }
  }

  static void countTwice(JavaRDD<?> data) {
    data.count();
    data.count();
  }

  static void countTwice(Dataset<Row> data) {
    data.count();
    data.count();
  }

  /** Reads a Derby table with one partition for each data file. Spark widens the rows, which is faster than storing wide rows. */
  static Dataset<Row> readTable(SparkSession session) throws SQLException {
    File[] files = new File(dataDirectory, "wide").listFiles();
    int rowCount = files.length * JDBC_ROWS_PER_PARTITION;
    String table = "ACCOUNTS" + System.nanoTime();
    try (Connection connection = DriverManager.getConnection(JDBC_URL)) {
      connection.setAutoCommit(false);
      connection.createStatement().execute("create table " + table + " (id int primary key, code varchar(10))");
      PreparedStatement insert = connection.prepareStatement("insert into " + table + " values (?, ?)");
      for (int id = 0; id < rowCount; id++) {
        insert.setInt(1, id);
        insert.setString(2, String.valueOf(1_000_000_000 + id));
        insert.execute();
      }
      connection.commit();
    }
    long repeatCount = files[0].length() / JDBC_ROWS_PER_PARTITION / 10;
    return session.read().jdbc(JDBC_URL, table, "ID", 0, rowCount, files.length, new Properties())
        .selectExpr("ID", "repeat(CODE, " + repeatCount + ") as CODES");
  }

  /** Starts a history server on spark.history.ui.port and prints the driver's UI address. */
  static void serveUntilEndOfInput(JavaSparkContext spark) throws IOException {
    Thread historyServer = new Thread(() -> org.apache.spark.deploy.history.HistoryServer.main(new String[0]));
    historyServer.setDaemon(true);
    historyServer.start();
    printCachedBlocks(spark.sc().uiWebUrl().get());
    while (System.in.read() >= 0) {}
  }

  static void printCachedBlocks(String name) {
    long blockCount = 0;
    long byteCount = 0;
    for (StorageStatus status : SparkEnv.get().blockManager().master().getStorageStatus()) {
      for (scala.collection.Iterator<BlockStatus> blocks = status.rddBlocks().valuesIterator(); blocks.hasNext(); ) {
        long blockBytes = blocks.next().memSize();
        blockCount += Long.signum(blockBytes);
        byteCount += blockBytes;
      }
    }
    System.out.println(name + " " + blockCount + " " + byteCount);
  }
}
