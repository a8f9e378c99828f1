import ij.ImagePlus;
import ij.io.Opener;
import ij.measure.Calibration;
import ij.process.ImageProcessor;
import ij.process.LUT;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Writes what ImageJ sees in each file: NAME.txt, a fact a line, and NAME.raw, big-endian floats in TCZYX order. */
public class ReadWithImageJ {
    public static void main(String[] names) throws Exception {
        for (String name : names) {
            ImagePlus image = new Opener().openImage(name);
            Files.write(Path.of(name + ".txt"), facts(image));
            Files.write(Path.of(name + ".raw"), voxels(image));
        }
    }

    static List<String> facts(ImagePlus image) {
        Calibration scale = image.getCalibration();
        List<String> lines = new ArrayList<>();
        lines.add("shape=" + image.getNFrames() + " " + image.getNChannels() + " " + image.getNSlices() + " "
                + image.getHeight() + " " + image.getWidth());
        lines.add("spacing=" + scale.pixelDepth + " " + scale.pixelHeight + " " + scale.pixelWidth);
        lines.add("origin=" + scale.getZ(0) + " " + scale.getY(0, image.getHeight()) + " " + scale.getX(0));
        lines.add("interval=" + scale.frameInterval + " " + scale.getTimeUnit());
        lines.add("unit=" + scale.getUnit());
        lines.add("info=" + image.getInfoProperty());
        LUT[] tables = image.getLuts();
        for (int c = 0; c < image.getNChannels(); c++) {
            int last = image.getStackIndex(c + 1, image.getNSlices(), image.getNFrames());
            lines.add("label" + c + "=" + image.getStack().getSliceLabel(last));
            lines.add("colour" + c + "=" + String.format("%06x", tables[c].getRGB(255) & 0xFFFFFF));
        }
        lines.replaceAll(line -> line.replace('\n', ' '));
        return lines;
    }

    static byte[] voxels(ImagePlus image) {
        int area = image.getHeight() * image.getWidth();
        ByteBuffer out = ByteBuffer.allocate(4 * area * image.getStackSize());
        for (int t = 1; t <= image.getNFrames(); t++) {
            for (int c = 1; c <= image.getNChannels(); c++) {
                for (int z = 1; z <= image.getNSlices(); z++) {
                    ImageProcessor plane = image.getStack().getProcessor(image.getStackIndex(c, z, t));
                    for (int i = 0; i < area; i++) {
                        // ImageJ holds int16 as uint16 with an offset.
                        out.putFloat((float) image.getCalibration().getCValue(plane.getf(i)));
                    }
                }
            }
        }
        return out.array();
    }
}
