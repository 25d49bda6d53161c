import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.deploy.master.Master;

/**
 * Starts a standalone master on loopback, then a context for each argument, which contains settings as key=value;key=value.
 * Prints "started", or "rejected" and the reason, for each.
 */
public class Contexts {
  public static void main(String[] cases) throws Exception {
    SparkConf masterConf = new SparkConf().set("spark.master.rest.enabled", "false");
    String master = Master.startRpcEnvAndEndpoint("127.0.0.1", 0, 0, masterConf)._1().address().toSparkURL();
    for (String settings : cases) {
      SparkConf conf = new SparkConf().setMaster(master).setAppName("rules");
      for (String setting : settings.split(";")) conf.set(setting.split("=", 2)[0], setting.split("=", 2)[1]);
      try {
        new SparkContext(conf).stop();
        System.out.println("started");
      } catch (Exception | AssertionError error) {
        System.out.println("rejected: " + error.toString().replaceAll("\\s+", " "));
      }
    }
    System.out.flush();
    Runtime.getRuntime().halt(0);
  }
}
