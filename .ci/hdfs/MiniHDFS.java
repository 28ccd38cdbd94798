import java.io.File;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.MiniDFSCluster;

/** Runs HDFS on loopback until it is killed. Arguments: a data folder and the namenode's port. */
public class MiniHDFS {
  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    // Small blocks in one copy, so that a small file is spread over the datanodes.
    conf.setLong("dfs.blocksize", 1 << 20);
    conf.setInt("dfs.replication", 1);
    conf.setBoolean("dfs.namenode.redundancy.considerLoad", false);
    // Short pages, so that a small folder takes several.
    conf.setInt("dfs.ls.limit", 50);
    MiniDFSCluster cluster = new MiniDFSCluster.Builder(conf, new File(args[0]))
        .nameNodePort(Integer.parseInt(args[1]))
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

    System.out.println("HDFS is ready");
    Thread.currentThread().join();
  }
}
