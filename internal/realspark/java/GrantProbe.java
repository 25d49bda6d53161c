import java.io.InputStream;
import java.net.URL;
import java.util.Scanner;
import org.apache.spark.api.java.JavaSparkContext;

/** Runs under spark-submit. Prints its root log level, and then the master's state from the URL in its argument. */
public class GrantProbe {
  public static void main(String[] args) throws Exception {
    // The master assigns cores while it registers the application, which the constructor waits for.
    try (JavaSparkContext spark = new JavaSparkContext(); InputStream state = new URL(args[0]).openStream()) {
      System.out.println(org.apache.log4j.Logger.getRootLogger().getLevel());
      System.out.println(new Scanner(state, "UTF-8").useDelimiter("\\A").next());
    }
  }
}
