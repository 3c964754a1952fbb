package mtsc;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import weka.classifiers.Classifier;
import weka.core.Attribute;
import weka.core.DenseInstance;
import weka.core.Instances;

/** The loops over cases, so that a whole split crosses from Python in one call. Needs only Weka. */
public final class Adapter {
    private Adapter() {}

    /**
     * Weka's form of (cases, channels, time) values. A label is a class number, or NaN if unknown.
     * Relational cases nest a row per channel; the others hold their channels end to end.
     */
    public static Instances instances(
            double[] values, int channels, double[] labels, int classes, boolean relational) {
        int width = values.length / labels.length;
        int length = width / channels;
        Instances inner = new Instances("channels", numeric(length), 0);
        ArrayList<Attribute> attributes = numeric(relational ? 0 : width);
        if (relational) {
            attributes.add(new Attribute("series", inner));
        }
        attributes.add(new Attribute("class", classNames(classes)));
        Instances data = new Instances("mtsc", attributes, labels.length);
        data.setClassIndex(data.numAttributes() - 1);

        for (int i = 0; i < labels.length; i++) {
            double[] row = new double[data.numAttributes()];
            if (relational) {
                Instances series = new Instances(inner, channels);
                for (int start = i * width; start < (i + 1) * width; start += length) {
                    series.add(new DenseInstance(1, Arrays.copyOfRange(values, start, start + length)));
                }
                // The row holds only a position in this header's list, so it must stay in `data`.
                row[0] = data.attribute(0).addRelation(series);
            } else {
                System.arraycopy(values, i * width, row, 0, width);
            }
            row[row.length - 1] = labels[i];
            data.add(new DenseInstance(1, row));
        }
        return data;
    }

    /** Each case's probabilities, row after row. */
    public static double[] distributions(Classifier model, Instances data) throws Exception {
        int classes = data.numClasses();
        double[] all = new double[data.numInstances() * classes];
        for (int i = 0; i < data.numInstances(); i++) {
            double[] row = model.distributionForInstance(data.instance(i));
            if (row.length != classes) {
                throw new IllegalStateException(row.length + " probabilities for " + classes + " classes");
            }
            System.arraycopy(row, 0, all, i * classes, classes);
        }
        return all;
    }

    public static byte[] serialise(Object model) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream stream = new ObjectOutputStream(bytes)) {
            stream.writeObject(model);
        }
        return bytes.toByteArray();
    }

    public static Object deserialise(byte[] bytes) throws IOException, ClassNotFoundException {
        try (ObjectInputStream stream = new ObjectInputStream(new ByteArrayInputStream(bytes))) {
            return stream.readObject();
        }
    }

    private static ArrayList<Attribute> numeric(int count) {
        ArrayList<Attribute> attributes = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            attributes.add(new Attribute("t" + i));
        }
        return attributes;
    }

    private static List<String> classNames(int count) {
        List<String> names = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            names.add(Integer.toString(i));
        }
        return names;
    }
}
