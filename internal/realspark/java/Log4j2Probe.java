import java.io.*;
import java.util.*;
import org.apache.logging.log4j.core.LoggerContext;
import org.apache.logging.log4j.core.config.*;
import org.apache.logging.log4j.core.config.properties.PropertiesConfigurationFactory;

/** Loads each file with Log4j 2. Prints one line for each: the root logger's level and sorted appenders, or FAILED. */
public class Log4j2Probe {
  public static void main(String[] paths) throws Exception {
    PrintStream results = System.out;
    // Log4j reports configuration errors on standard output.
    System.setOut(System.err);
    for (String path : paths) results.println(describeRootLogger(new File(path)));
  }

  static String describeRootLogger(File file) throws IOException {
    LoggerContext context = new LoggerContext(file.getName());
    try (InputStream stream = new FileInputStream(file)) {
      context.start(new PropertiesConfigurationFactory().getConfiguration(context, new ConfigurationSource(stream, file)));
      LoggerConfig root = context.getConfiguration().getRootLogger();
      return root.getLevel() + " " + new TreeSet<>(root.getAppenders().keySet());
    } catch (RuntimeException failure) {
      return "FAILED";
    } finally {
      context.stop();
    }
  }
}
