"""Every stated limit, in one place. Each is set well above what teams really bring; past one, openbook refuses."""

MIB = 1024 * 1024

# Files
FILE_BYTES = 500 * MIB  # A JSON Lines file of records is streamed, so only each of its lines has a limit.
RECORD_BYTES = 64 * MIB
TEXT_CHARACTERS = 200_000_000  # Of one document, once read.
PAGES = 10_000
NESTING = 5  # Archives and attachments inside one another.
UNPACKED_BYTES = 2048 * MIB  # All that one file unpacks to.
MEMBERS = 100_000  # Of one archive or mailbox.
PICTURE_PIXELS = 64_000_000  # Of a picture inside a document. A larger one is not unpacked.
FIGURE_SIDE = 2000  # Pixels. A figure's image is shrunk to fit this, and FIGURE_BYTES.
FIGURE_BYTES = 2 * MIB
FIGURES_BYTES = 100 * MIB  # The images of one document.
PARSE_SECONDS = 300  # For one file; with OCR, for one page or picture.
PARSE_MEMORY_BYTES = 4096 * MIB

# Documents
ID_BYTES = 2000  # PostgreSQL can't index a value of more than about 2,700 bytes.
METADATA_BYTES = 1 * MIB
METADATA_NESTING = 20
NAME_CHARACTERS = 255  # Of a source or an API key. A source is named after a file, whose name is no longer.
WHO_CHARACTERS = 500  # Of a name in a permission or a view.

# Questions
QUESTION_CHARACTERS = 10_000
HISTORY_CHARACTERS = 1_000_000
HITS = 1000
CONDITIONS = 100  # Of one filter. SQLite refuses an expression that nests 1,000 deep.

# Conversations
CONVERSATIONS = 1000  # Of one user. Past this one limit nothing is refused: the one that was used longest ago goes.
TURNS = 200  # Of one conversation.
TURN_BYTES = 256 * 1024  # An answer with its quotes, as JSON. A longer one is given, and only its question is kept.
TITLE_CHARACTERS = 200

# Corrections
CORRECTED_QUESTION_CHARACTERS = 500  # The model that compares two questions reads both at once.
CORRECTION_CHARACTERS = 10_000

# Golden sets
GOLDEN_BYTES = 200 * MIB
GOLDEN_QUESTIONS = 100_000
QUOTE_WORDS = 5000

# Serving
REQUEST_BYTES = 4 * MIB
UPLOAD_BYTES = 100 * MIB  # An upload is held in memory.
UPLOADS = 8  # In flight.
BODY_SECONDS = 30  # To send a body, and one more for each BODY_BYTES_A_SECOND that have come.
BODY_BYTES_A_SECOND = 10_000
REQUESTS = 128  # In flight: running, or waiting for a thread.
REQUESTS_OF_ONE_CALLER = 64
REQUESTS_ARRIVING = 512  # Whose credential has not been looked up yet.
LISTED = 1000  # Documents or traces in one reply.
LAB_CHARACTERS = 24_000  # Of one document: a few seconds of embedding on two cores.
LAB_TOKENS = 40_000
DRAW_SECONDS = 20  # For one page of a PDF.
DRAW_MEMORY_BYTES = 2048 * MIB
SYNONYM_CHARACTERS = 100
SYNONYMS_OF_ONE_WORD = 20
WEIGHT = 10  # Of a source; the least is its inverse.
