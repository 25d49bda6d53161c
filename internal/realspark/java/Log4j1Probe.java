import java.util.*;
import org.apache.log4j.*;
import org.apache.log4j.spi.RootLogger;

/** Loads each file with Log4j 1. Prints one line for each: the root logger's level and sorted appenders, or FAILED. */
public class Log4j1Probe {
  public static void main(String[] paths) {
    for (String path : paths) System.out.println(describeRootLogger(path));
  }

  static String describeRootLogger(String path) {
    Logger root = new RootLogger(Level.DEBUG);
    try {
      new PropertyConfigurator().doConfigure(path, new Hierarchy(root));
    } catch (RuntimeException | StackOverflowError failure) {
      return "FAILED";
    }
    Set<String> appenders = new TreeSet<>();
    for (Enumeration<?> all = root.getAllAppenders(); all.hasMoreElements(); ) appenders.add(((Appender) all.nextElement()).getName());
    return root.getLevel() + " " + appenders;
  }
}
