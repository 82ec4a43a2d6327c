import java.nio.ByteBuffer;
import java.util.ArrayList;

/** Holds 300 MiB on the Java heap, and 200 MiB outside it. */
public class Buffers {
    public static void main(String[] arguments) throws Exception {
        var kept = new ArrayList<Object>();
        for (int i = 0; i < 3000; i++) kept.add(new byte[100 << 10]);
        for (int i = 0; i < 20; i++) kept.add(ByteBuffer.allocateDirect(10 << 20));
        System.out.println("ready");
        System.in.read();
        System.out.println(kept.size());
    }
}
