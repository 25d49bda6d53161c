import java.util.*;
import java.util.concurrent.*;
import java.util.stream.*;
import org.apache.spark.*;
import org.apache.spark.api.java.*;
import org.apache.spark.storage.*;
import scala.Tuple2;

/**
 * HeapProbe MIB PARTITIONS TASKS STEP... prints one number for each step:
 * "rows" and "batches" cache fresh data of that shape in one pass, and "shuffle" runs one beside the cache.
 * Each number is the count of partitions that are cached afterwards.
 */
public class HeapProbe {
  static final int MIB = 1 << 20, ARRAY_HEADER = 16, REFERENCE = 4;
  static volatile CountDownLatch[] taskBarriers;

  public static void main(String[] args) {
    int mib = Integer.parseInt(args[0]), partitions = Integer.parseInt(args[1]), tasks = Integer.parseInt(args[2]);
    try (JavaSparkContext spark = new JavaSparkContext("local[" + tasks + "]", "heap")) {
      spark.setLogLevel("ERROR");
      JavaRDD<Object> data = null;
      long partitionBytes = (long) mib * MIB / partitions;
      for (String step : Arrays.copyOfRange(args, 3, args.length)) {
        if (step.equals("shuffle")) {
          runShuffle(spark);
        } else {
          if (data != null) data.unpersist(true);
          data = cacheData(spark, partitionBytes, partitions, tasks, step.equals("batches"));
        }
        System.out.println(countCachedPartitions(partitionBytes));
      }
    }
  }

  static JavaRDD<Object> cacheData(JavaSparkContext spark, long partitionBytes, int partitions, int tasks, boolean batches) {
    // Spark measures a growing block at its 1st, 17th, 33rd... record, so with 17 it reserves the most that it ever does.
    // It sizes a long array from samples of 100, which is exact only for whole hundreds.
    int records = batches ? 17 : (int) (partitionBytes * 100 / MIB);
    int recordBytes = (int) (partitionBytes / records) - REFERENCE;
    taskBarriers = IntStream.range(0, (partitions + tasks - 1) / tasks)
        .mapToObj(barrierIndex -> new CountDownLatch(Math.min(tasks, partitions - barrierIndex * tasks))).toArray(CountDownLatch[]::new);
    JavaRDD<Object> data = parallelizeIndexes(spark, partitions).flatMap(partition -> new Iterator<Object>() {
      int recordIndex;

      public Object next() {
        recordIndex++;
        return batches ? allocateBatch(recordBytes) : allocateArray(recordBytes);
      }

      public boolean hasNext() {
        if (recordIndex == records) {
          recordIndex++;
          awaitBarrier(taskBarriers[partition / tasks]);
        }
        return recordIndex < records;
      }
    }).persist(StorageLevel.MEMORY_ONLY());
    data.count();
    return data;
  }

  /** Blocks a task at its peak memory until all concurrent tasks reach theirs, which is the worst-case schedule. */
  static void awaitBarrier(CountDownLatch barrier) {
    barrier.countDown();
    try {
      if (!barrier.await(5, TimeUnit.MINUTES)) throw new IllegalStateException("the tasks did not run concurrently");
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  static byte[] allocateArray(int bytes) {
    return new byte[(bytes - ARRAY_HEADER) / 8 * 8];
  }

  static byte[][] allocateBatch(int bytes) {
    byte[][] columns = new byte[64][];
    Arrays.setAll(columns, i -> allocateArray((bytes - ARRAY_HEADER) / columns.length - REFERENCE));
    return columns;
  }

  /** Groups as much data as the whole of Spark's memory region, so the task takes all that it is allowed to. */
  static void runShuffle(JavaSparkContext spark) {
    int mapCount = 64, recordBytes = 64 << 10, records = (int) (getStorageStatus().maxMem() / mapCount / recordBytes);
    long spilled = parallelizeIndexes(spark, mapCount)
        .flatMapToPair(p -> IntStream.range(0, records).mapToObj(i -> new Tuple2<>(p * records + i, allocateArray(recordBytes))).iterator())
        .groupByKey(1)
        .mapPartitions(groups -> Collections.singleton(TaskContext.get().taskMetrics().memoryBytesSpilled()).iterator())
        .first();
    if (spilled == 0) throw new IllegalStateException("the shuffle never ran out of memory");
  }

  static int countCachedPartitions(long partitionBytes) {
    int count = 0;
    for (scala.collection.Iterator<BlockStatus> blocks = getStorageStatus().rddBlocks().valuesIterator(); blocks.hasNext(); count++) {
      long bytes = blocks.next().memSize();
      if (Math.abs(bytes - partitionBytes) > partitionBytes / 1000) {
        throw new IllegalStateException("a block has " + bytes + " bytes, not " + partitionBytes);
      }
    }
    return count;
  }

  static JavaRDD<Integer> parallelizeIndexes(JavaSparkContext spark, int count) {
    return spark.parallelize(IntStream.range(0, count).boxed().collect(Collectors.toList()), count);
  }

  static StorageStatus getStorageStatus() {
    return SparkEnv.get().blockManager().master().getStorageStatus()[0];
  }
}
