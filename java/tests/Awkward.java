import java.util.concurrent.TimeUnit;
import weka.classifiers.AbstractClassifier;
import weka.classifiers.Classifier;
import weka.core.Capabilities;
import weka.core.Instance;
import weka.core.Instances;

/** A relational nearest neighbour that can be told to misbehave in each way that tsml does. */
public class Awkward extends AbstractClassifier {
    public enum Trick {
        NONE, EXIT, HOARD, HANG, THROW, SWALLOW, RECOVER, NAN, ABSTAIN, FORGET, LITTER, NEED, TELL,
        BOAST
    }

    private Trick trick = Trick.NONE;
    private String told = "";
    private Instances train;
    private transient Instances forgotten;

    public Awkward() {}

    public Awkward(int first, double second) { told += " new=" + first + "," + second; }

    public void setTrick(Trick value) { trick = value; }

    public void setSeed(int value) { told += " seed=" + value; }

    public void setNumTrees(int value) { told += " trees=" + value; }

    public void setR(double value) { told += " r=" + value; }

    public void setUseBigrams(Boolean value) { told += " bigrams=" + value; }

    public void setWindows(int[] value) { told += " windows=" + java.util.Arrays.toString(value); }

    public void setBase(Classifier value) { told += " base=" + value.getClass().getSimpleName(); }

    public void setTrainTimeLimit(long value) { told += " nanos=" + value; }

    public void setTrainTimeLimit(TimeUnit unit, long value) { told += " limit=" + value + unit; }

    @Override
    public Capabilities getCapabilities() {
        Capabilities claims = super.getCapabilities();
        if (trick != Trick.BOAST) {
            claims.disableAllAttributes();
            claims.enable(Capabilities.Capability.RELATIONAL_ATTRIBUTES);
        }
        return claims;
    }

    @Override
    public void buildClassifier(Instances data) throws Exception {
        System.out.println("about to " + trick);
        switch (trick) {
            case EXIT:
                System.exit(0);
            case HOARD:
                try {
                    train = new Instances(data, 1 << 30);
                } catch (OutOfMemoryError ignored) {
                    break;
                }
            case HANG:
                new java.io.File(System.getenv().getOrDefault("AWKWARD_SIGN", "sign")).createNewFile();
                Thread.sleep(Long.MAX_VALUE);
            case THROW:
                throw new IllegalStateException("thrown on purpose");
            case SWALLOW:
                new IllegalStateException("swallowed on purpose").printStackTrace();
                return;
            case RECOVER:
                new IllegalStateException("harmless").printStackTrace();
                break;
            case FORGET:
                forgotten = data;
                return;
            case LITTER:
                new java.io.File("litter.txt").createNewFile();
                break;
            case NEED:
                new Absent();
                break;
            case BOAST:
            case TELL:
                throw new Exception(told + " " + data.classAttribute().numValues() + " classes, first "
                        + data.instance(0).classValue() + ", " + data.numAttributes() + " attributes");
            default:
        }
        train = data;
    }

    @Override
    public double[] distributionForInstance(Instance query) {
        if (!query.classIsMissing()) {
            throw new IllegalStateException("a test case came with a label");
        }
        double[] votes = new double[query.numClasses()];
        Instance nearest = null;
        for (Instance known : trick == Trick.FORGET ? forgotten : train) {
            if (nearest == null || distance(query, known) < distance(query, nearest)) {
                nearest = known;
            }
        }
        votes[(int) nearest.classValue()] = trick == Trick.NAN ? Double.NaN : trick == Trick.ABSTAIN ? 0 : 1;
        return votes;
    }

    /** Later channels weigh more, so that a muddle of channels and time changes the answer. */
    private static double distance(Instance a, Instance b) {
        Instances first = a.relationalValue(0), second = b.relationalValue(0);
        double total = 0;
        for (int channel = 0; channel < first.numInstances(); channel++) {
            for (int time = 0; time < first.numAttributes(); time++) {
                double gap = first.instance(channel).value(time) - second.instance(channel).value(time);
                total += (channel + 1) * gap * gap;
            }
        }
        return total;
    }
}

/** The tests delete this class, as if its jar were missing. */
class Absent {}
