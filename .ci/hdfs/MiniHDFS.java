import java.io.BufferedReader;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.SafeModeAction;
import org.apache.hadoop.ha.HAServiceProtocol.RequestSource;
import org.apache.hadoop.ha.HAServiceProtocol.StateChangeRequestInfo;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.hdfs.tools.NNHAServiceTarget;

/**
 * Runs two HDFS clusters on loopback until its process group is killed: a steady one that tests share, and a
 * fragile one that they take turns to damage. Arguments: a data folder, the steady namenode's port, the port
 * that controls the fragile cluster, and two ports for its namenodes.
 */
public class MiniHDFS {
  public static void main(String[] args) throws Exception {
    ServerSocket control = new ServerSocket(Integer.parseInt(args[2]), 50, InetAddress.getLoopbackAddress());
    startSteady(new File(args[0], "steady"), Integer.parseInt(args[1]));
    System.out.println("HDFS is ready");

    // One connection at a time owns the fragile cluster. See cmd/bspctl/internal/hdfsfs/hdfstest for the other end.
    for (Fragile fragile = null; ; ) {
      try (Socket test = control.accept()) {
        PrintStream out = new PrintStream(test.getOutputStream(), true);
        BufferedReader in = new BufferedReader(new InputStreamReader(test.getInputStream()));
        try {
          if (fragile == null) {
            fragile = new Fragile(new File(args[0], "fragile"), Integer.parseInt(args[3]), Integer.parseInt(args[4]));
          }
          fragile.heal();
          out.println("ok " + fragile.datanodeAddress + " " + fragile.folder);
          for (String line; (line = in.readLine()) != null; ) {
            String[] words = line.split(" ");
            Node node = words[1].equals("namenode") ? fragile.namenode : fragile.datanode;
            node.damage(words[0]);
            // The test goes on at once, and so meets the time in which no namenode is active.
            out.println("ok");
            if (node == fragile.namenode) {
              fragile.cluster.transitionToActive(1);
            }
          }
        } catch (Exception e) {
          e.printStackTrace(out);
        }
      }
    }
  }

  static Configuration smallBlocks(int replication) {
    Configuration conf = new Configuration();
    conf.setLong("dfs.blocksize", 1 << 20);
    conf.setInt("dfs.replication", replication);
    conf.setBoolean("dfs.namenode.redundancy.considerLoad", false);
    return conf;
  }

  static void startSteady(File folder, int port) throws IOException {
    // One copy, so that a small file is spread over the datanodes.
    Configuration conf = smallBlocks(1);
    // Short pages, so that a small folder takes several.
    conf.setInt("dfs.ls.limit", 50);
    MiniDFSCluster cluster = new MiniDFSCluster.Builder(conf, folder)
        .nameNodePort(port)
        .numDataNodes(2)
        // Named as `cluster up` names its grooms, so that each datanode has one beside it.
        .hosts(new String[] {"groom-1", "groom-2"})
        .build();
    cluster.waitActive();

    // Only Hadoop's own client can make an erasure-coded folder, which Lockstep must refuse.
    Path striped = new Path("/lockstep-test/striped");
    cluster.getFileSystem().mkdirs(striped);
    cluster.getFileSystem().setErasureCodingPolicy(striped, "RS-6-3-1024k");
    cluster.getFileSystem().create(new Path(striped, "edges")).close();
  }

  static void save(Configuration conf, File file) throws IOException {
    try (OutputStream out = new FileOutputStream(file)) {
      conf.writeXml(out);
    }
  }

  static void await(Callable<Boolean> condition) throws Exception {
    Exception last = null;
    for (long end = System.nanoTime() + 180_000_000_000L; System.nanoTime() < end; Thread.sleep(100)) {
      try {
        if (condition.call()) {
          return;
        }
      } catch (IOException e) {
        last = e;
      }
    }
    throw new IOException("the cluster did not become whole", last);
  }

  /** The nameservice "fragile": two namenodes and three datanodes, of which one each is a process of its own. */
  static class Fragile {
    final File folder;
    final MiniDFSCluster cluster;
    final Node namenode, datanode;
    final DistributedFileSystem first;
    final NNHAServiceTarget firstRole;
    String datanodeAddress;

    Fragile(File folder, int port0, int port1) throws Exception {
      this.folder = folder;
      Configuration conf = smallBlocks(3);
      conf.setInt("dfs.heartbeat.interval", 1);
      conf.setInt("ipc.client.connect.retry.interval", 100);
      // A namenode that takes over finds half-written blocks, which a datanode that is away cannot report.
      conf.setFloat("dfs.namenode.safemode.threshold-pct", 0);
      conf.setBoolean("dfs.ha.standby.checkpoints", false);
      cluster = new MiniDFSCluster.Builder(conf, folder)
          .nnTopology(new MiniDFSNNTopology().addNameservice(new MiniDFSNNTopology.NSConf("fragile")
              .addNN(new MiniDFSNNTopology.NNConf("a").setIpcPort(Math.min(port0, port1)))
              .addNN(new MiniDFSNNTopology.NNConf("b").setIpcPort(Math.max(port0, port1)))))
          .numDataNodes(3)
          .build();
      cluster.waitActive();
      first = cluster.getFileSystem(0);
      firstRole = new NNHAServiceTarget(cluster.getConfiguration(0), "fragile", "a");

      Configuration client = new Configuration(false);
      client.set("fs.defaultFS", "hdfs://fragile");
      client.set("dfs.nameservices", "fragile");
      cluster.getConfiguration(0).getValByRegex("^dfs\\.(ha\\.namenodes|namenode\\.rpc-address)\\.fragile").forEach(client::set);
      save(client, new File(folder, "hdfs-site.xml"));

      DataNode third = cluster.getDataNodes().get(2);
      // A new port at each start, or readers that remember its last failure would keep clear of the next.
      third.getConf().set("dfs.datanode.address", "127.0.0.1:0");
      datanode = new Node(DataNode.class, third.getConf(), folder);
      namenode = new Node(NameNode.class, cluster.getConfiguration(0), folder);
      cluster.stopDataNode(2);
      cluster.shutdownNameNode(0);
    }

    /** Returns once the first namenode is the active one, and a file reaches all three datanodes. */
    void heal() throws Exception {
      datanode.start();
      if (!namenode.whole) {
        // The shared edits folder fences nobody, so a frozen namenode is killed before it can wake.
        namenode.kill();
        cluster.transitionToStandby(1);
        namenode.start();
        await(() -> {
          firstRole.getProxy(first.getConf(), 60_000).transitionToActive(new StateChangeRequestInfo(RequestSource.REQUEST_BY_USER));
          return !first.setSafeMode(SafeModeAction.GET);
        });
      }
      Path probe = new Path("/probe");
      await(() -> {
        // A new client, since one shuns a datanode that has failed it.
        try (var files = DistributedFileSystem.newInstance(first.getUri(), first.getConf())) {
          try (OutputStream out = files.create(probe)) {
            out.write(0);
          }
          List<String> holders = new ArrayList<>(List.of(files.getFileBlockLocations(probe, 0, 1)[0].getNames()));
          if (holders.size() < 3) {
            return false;
          }
          cluster.getDataNodes().forEach(steady -> holders.remove("127.0.0.1:" + steady.getXferPort()));
          datanodeAddress = holders.get(0);
          return true;
        }
      });
    }
  }

  /** A daemon that signals can reach. */
  static class Node {
    final ProcessBuilder command;
    Process process;
    boolean whole;

    Node(Class<?> main, Configuration conf, File folder) throws IOException {
      File settings = new File(folder, main.getSimpleName() + ".xml");
      save(conf, settings);
      List<String> words = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java"));
      words.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
      words.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName(), "-conf", settings.getPath()));
      command = new ProcessBuilder(words).inheritIO();
    }

    void start() throws Exception {
      if (!whole) {
        kill();
        process = command.start();
        whole = true;
      }
    }

    void kill() throws InterruptedException {
      if (process != null) {
        process.destroyForcibly().waitFor();
      }
    }

    void damage(String how) throws Exception {
      whole = false;
      if (how.equals("stop")) {
        kill();
      } else if (new ProcessBuilder("sh", "-c", "kill -STOP " + process.pid()).start().waitFor() != 0) {
        throw new IOException("cannot freeze process " + process.pid());
      }
    }
  }
}
