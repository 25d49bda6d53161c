import java.io.*;
import java.lang.reflect.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.regex.*;
import org.apache.spark.SparkConf;

/**
 * Reads lines of a key, a tab and a value in Base64, and passes each value to the code that Spark reads the key with.
 * Prints "accepted", "rejected", or "unread" if this release has no such key. Nothing connects or downloads.
 * The key "launcher" selects the launcher's splitter of Java options, whose arguments are printed in Base64.
 */
public class TextValues {
  static final String STARTED = "started";
  static Map<String, Object> entries;

  public static void main(String[] args) throws Exception {
    entries = Reflect.loadRegistry(new HashSet<>());
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.US_ASCII));
    for (String line; (line = in.readLine()) != null; ) {
      String[] cells = line.split("\t", -1);
      String value = new String(Base64.getDecoder().decode(cells[1]), StandardCharsets.UTF_8);
      try {
        System.out.println(evaluateValue(cells[0], value));
      } catch (InvocationTargetException | IllegalArgumentException | ClassNotFoundException | NoClassDefFoundError error) {
        System.out.println("rejected");
      }
    }
    System.out.flush();
    Runtime.getRuntime().halt(0);
  }

  static String evaluateValue(String key, String value) throws Exception {
    switch (key) {
      case "launcher":
        return encodeArguments((List<?>) invokeStatic("launcher.CommandBuilderUtils", "parseOptionString", value));
      case "spark.driver.extraJavaOptions":
        return formatResult(startsJvm(buildDriverCommand(value)));
      case "spark.executor.extraJavaOptions":
        return formatResult(startsJvm(buildExecutorCommand(value)));
      case "SPARK_MASTER_OPTS":
      case "SPARK_DAEMON_MEMORY":
        return formatResult(startsJvm(buildMasterCommand(key, value)));
      case "spark.master":
        return formatResult(parsesMasterUrl(value));
      case "spark.driver.host":
        invokeStatic("util.Utils", "checkHost", value);
        invokeStatic("rpc.RpcEndpointAddress", "apply", "spark://driver@" + value + ":7077");
        return "accepted";
      case "spark.jars.packages":
        return formatResult(parsesMavenCoordinates(value));
      case "spark.jars.excludes":
        return formatResult(parsesMavenCoordinates(value.replace(",", ":*,") + ":*"));
      case "spark.eventLog.dir":
        return formatResult(isLocalPath(value));
      case "spark.serializer":
      case "spark.history.provider":
      case "spark.extraListeners":
        for (String name : value.split(",")) Class.forName(name.trim(), false, TextValues.class.getClassLoader());
        return "accepted";
      case "spark.eventLog.compression.codec":
        if (!entries.containsKey(key)) return "unread";
        invokeStatic("io.CompressionCodec", "createCodec", new SparkConf(), value);
        return "accepted";
      case "spark.sql.session.timeZone":
        if (getSparkVersion().startsWith("2.")) return formatResult(isKnownToTimeZoneClass(value));
        break;
      default:
    }
    return entries.containsKey(key) ? formatResult(Reflect.convertValue(entries.get(key), value) != null) : "unread";
  }

  static String formatResult(boolean isAccepted) {
    return isAccepted ? "accepted" : "rejected";
  }

  static String getSparkVersion() throws Exception {
    return (String) Reflect.callMethod(Reflect.getScalaObject("package"), "SPARK_VERSION");
  }

  /** Invokes a static method, or a method of the Scala object of that name. */
  static Object invokeStatic(String className, String methodName, Object... arguments) throws Exception {
    boolean isJavaClass = className.startsWith("launcher.");
    Object receiver = isJavaClass ? null : Reflect.getScalaObject(className);
    Class<?> type = isJavaClass ? Class.forName("org.apache.spark." + className) : receiver.getClass();
    Method method = type.getDeclaredMethod(methodName, Arrays.stream(arguments).map(Object::getClass).toArray(Class[]::new));
    method.setAccessible(true);
    return method.invoke(receiver, arguments);
  }

  static List<String> toStringList(Object scalaSequence) throws Exception {
    List<String> items = new ArrayList<>();
    scala.collection.Iterator<?> iterator = (scala.collection.Iterator<?>) Reflect.callMethod(scalaSequence, "iterator");
    while (iterator.hasNext()) items.add(iterator.next().toString());
    return items;
  }

  static String encodeArguments(List<?> arguments) {
    StringBuilder text = new StringBuilder("accepted");
    for (Object argument : arguments) {
      text.append('\t').append(Base64.getEncoder().encodeToString(argument.toString().getBytes(StandardCharsets.UTF_8)));
    }
    return text.toString();
  }

  static List<String> splitExecutorOptions(String options) throws Exception {
    return toStringList(invokeStatic("util.Utils", "splitCommandString", options));
  }

  /** The command of bin/spark-submit in client mode, without the main class and its arguments. */
  @SuppressWarnings("unchecked")
  static List<String> buildDriverCommand(String options) throws Exception {
    Class<?> type = Class.forName("org.apache.spark.launcher.SparkSubmitCommandBuilder");
    Constructor<?> constructor = type.getDeclaredConstructor(List.class);
    Method buildCommand = type.getDeclaredMethod("buildCommand", Map.class);
    constructor.setAccessible(true);
    buildCommand.setAccessible(true);
    Object builder = constructor.newInstance(Arrays.asList("--conf", "spark.driver.extraJavaOptions=" + options, "application.jar"));
    List<String> command = (List<String>) buildCommand.invoke(builder, new HashMap<String, String>());
    return command.subList(0, command.indexOf("org.apache.spark.deploy.SparkSubmit"));
  }

  /** The command that a standalone worker builds from the options of a SparkContext. */
  static List<String> buildExecutorCommand(String options) throws Exception {
    SparkConf conf = new SparkConf().set("spark.executor.extraJavaOptions", options);
    Reflect.callMethod(conf, "validateSettings");
    for (Method method : Reflect.getScalaObject("SparkContext").getClass().getDeclaredMethods()) {
      if (method.getName().endsWith("supplementJavaModuleOptions")) {
        method.setAccessible(true);
        method.invoke(Reflect.getScalaObject("SparkContext"), conf);
      }
    }
    List<String> command = new ArrayList<>(Arrays.asList(getJavaPath(), "-Xmx1024M"));
    command.addAll(splitExecutorOptions(conf.get("spark.executor.extraJavaOptions")));
    return command;
  }

  /** The command of bin/spark-class for a master. The launcher reads the variable from its own environment. */
  static List<String> buildMasterCommand(String variable, String value) throws Exception {
    String masterClass = "org.apache.spark.deploy.master.Master";
    String launcherJar = Class.forName("org.apache.spark.launcher.Main").getProtectionDomain().getCodeSource().getLocation().getPath();
    ProcessBuilder launcher = new ProcessBuilder(getJavaPath(), "-XX:TieredStopAtLevel=1", "-cp", launcherJar, "org.apache.spark.launcher.Main", masterClass);
    launcher.environment().put(variable, value);
    List<String> command = Arrays.asList(captureOutput(launcher).replaceFirst("^\0\n", "").split("\0"));
    if (!command.contains(masterClass)) throw new IllegalArgumentException("the launcher failed");
    return command.subList(0, command.indexOf(masterClass));
  }

  static String getJavaPath() {
    return System.getenv("JAVA_HOME") + "/bin/java";
  }

  static boolean startsJvm(List<String> javaCommand) throws Exception {
    List<String> command = new ArrayList<>(javaCommand);
    command.addAll(Arrays.asList("-cp", ".", Started.class.getName()));
    return captureOutput(new ProcessBuilder(command)).contains(STARTED);
  }

  static String captureOutput(ProcessBuilder builder) throws Exception {
    Process process = builder.redirectError(new File("stderr.txt")).start();
    try (Scanner scanner = new Scanner(process.getInputStream(), "UTF-8").useDelimiter("\\A")) {
      return scanner.hasNext() ? scanner.next() : "";
    } finally {
      process.waitFor();
    }
  }

  public static class Started {
    public static void main(String[] args) {
      System.out.println(STARTED);
    }
  }

  /** Matches url with the patterns of SparkContext, and parses each address of a standalone master. */
  static boolean parsesMasterUrl(String url) throws Exception {
    for (String name : Arrays.asList("LOCAL_N_REGEX", "LOCAL_N_FAILURES_REGEX", "LOCAL_CLUSTER_REGEX", "SPARK_REGEX")) {
      Matcher matcher = Pattern.compile(Reflect.callMethod(Reflect.getScalaObject("SparkMasterRegex"), name).toString()).matcher(url);
      if (!matcher.matches()) continue;
      if (name.equals("SPARK_REGEX")) {
        for (String address : matcher.group(1).split(",")) invokeStatic("rpc.RpcAddress", "fromSparkURL", "spark://" + address);
      }
      return true;
    }
    return url.equals("local");
  }

  static boolean parsesMavenCoordinates(String coordinates) throws Exception {
    String owner = getSparkVersion().startsWith("4.") ? "util.MavenUtils" : "deploy.SparkSubmitUtils";
    // The parser keeps whitespace, and no repository has such an artifact.
    return !String.join("", toStringList(invokeStatic(owner, "extractMavenCoordinates", coordinates))).contains(" ");
  }

  /** Whether the local file system resolves path as Spark's event log does, to a directory that exists. */
  static boolean isLocalPath(String path) throws Exception {
    org.apache.hadoop.fs.FileSystem fileSystem = new org.apache.hadoop.fs.RawLocalFileSystem();
    fileSystem.initialize(java.net.URI.create("file:///"), new org.apache.hadoop.conf.Configuration(false));
    return fileSystem.isDirectory(new org.apache.hadoop.fs.Path((java.net.URI) invokeStatic("util.Utils", "resolveURI", path)));
  }

  /** Spark 2 calls TimeZone.getTimeZone, which returns GMT for an ID that it does not know. */
  static boolean isKnownToTimeZoneClass(String id) {
    return id.equals("GMT") || !TimeZone.getTimeZone(id).getID().equals("GMT");
  }
}
