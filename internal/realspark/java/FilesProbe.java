import java.nio.charset.StandardCharsets;
import java.util.*;
import org.apache.spark.*;
import org.apache.spark.api.java.*;
import org.apache.spark.status.api.v1.ExecutorSummary;
import scala.Tuple2;

/** Runs under spark-submit. Prints its cores, its root log level, and then each setting's key and value in Base64. */
public class FilesProbe {
  public static void main(String[] args) throws Exception {
    SparkConf submitted = new SparkConf();
    try (JavaSparkContext spark = new JavaSparkContext(submitted)) {
      int cores = 0;
      // The only worker gives all its share to one executor.
      for (; cores == 0; Thread.sleep(100)) {
        for (scala.collection.Iterator<ExecutorSummary> executors = spark.sc().statusStore().executorList(true).iterator(); executors.hasNext(); ) {
          cores += executors.next().totalCores();
        }
      }
      System.out.println(cores);
      System.out.println(org.apache.log4j.Logger.getRootLogger().getLevel());
    }
    for (Tuple2<String, String> setting : submitted.getAll()) System.out.println(encode(setting._1()) + " " + encode(setting._2()));
  }

  static String encode(String text) {
    return Base64.getEncoder().encodeToString(text.getBytes(StandardCharsets.UTF_8));
  }
}
