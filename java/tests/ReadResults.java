import evaluation.storage.ClassifierResults;

/** Print what tsml's own reader makes of each results file. */
public class ReadResults {
    public static void main(String[] paths) throws Exception {
        for (String path : paths) {
            ClassifierResults results = new ClassifierResults(path);
            results.findAllStats();
            System.out.println(results.numInstances() + " " + results.getAcc() + " "
                    + results.getBuildTimeInNanos() + " " + results.getProbabilityDistribution(0)[0]);
        }
    }
}
