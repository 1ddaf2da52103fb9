"""Everyday queries for Flickr8k, and what a caption must say for its image to count as a match.

Each query has patterns for whole words, all of which must occur in one of an image's captions. They
are model-labelled. Search was tuned on TUNING alone.
"""

CHILD = r"child|children|kids?|boys?|girls?|toddlers?|baby"
DOG = r"dogs?|pupp\w+"
BICYCLE = r"bikes?|bicycl\w+|bikers?|cyclists?|bmx"
WATER = r"water|lake|ocean|river|sea|waves?|surf|pool|stream|pond"

TUNING = {
    "a dog": [DOG],
    "children": [CHILD],
    "snow": [r"snow\w*"],
    "the beach": [r"beach|shore|sand"],
    "a bicycle": [BICYCLE],
    "a football player": [r"football"],
    "rock climbing": [r"climb\w*", r"rocks?|cliff|mountain|wall"],
    "a swimming pool": [r"pool"],
    "a skateboarder": [r"skateboard\w*"],
    "a crowd of people": [r"crowd\w*|group|people"],
    "a boat": [r"boats?|canoes?|kayak\w*|raft\w*|sailboat"],
    "a dog in the water": [DOG, WATER],
    "a city street": [r"street|sidewalk|city"],
    "a baby": [r"baby|infant|toddler"],
    "a horse": [r"horses?|pony"],
    "a playground": [r"playground|slides?|swings?"],
    "mountains": [r"mountains?"],
    "a woman": [r"wom[ae]n|lady|ladies"],
    "playing basketball": [r"basketball"],
    "a black dog": [r"black (\w+ )?dogs?"],
    "a man in a red shirt": [r"man", r"red (\w+[ -])?(shirt|jacket|top)"],
    "a bench": [r"bench"],
    "a forest": [r"forest|woods|wooded|trees"],
    "a car": [r"cars?|racecar|truck|vehicle"],
    "someone playing music": [r"guitar\w*|music\w*|band|instruments?|drums?|sing\w*|violin"],
}

CONFIRMING = {
    "a little girl": [r"girls?"],
    "a boy": [r"boys?"],
    "a man": [r"m[ae]n|guys?"],
    "two dogs playing": [r"(two|three) (\w+ ){0,3}dogs"],
    "a dog in the snow": [DOG, r"snow\w*"],
    "a dog running on grass": [DOG, r"grass\w*|field|lawn|yard"],
    "a dog with a ball": [DOG, r"ball"],
    "a surfer": [r"surf\w*"],
    "a motorcycle": [r"motor\w*|dirt ?bikes?"],
    "playing soccer": [r"soccer"],
    "skiing": [r"ski|skis|skiers?|skiing"],
    "a snowboarder": [r"snowboard\w*"],
    "children in the water": [CHILD, WATER],
    "a child on a swing": [CHILD, r"swing\w*"],
    "a bird": [r"birds?|ducks?|geese|goose|\w*gulls?|pigeons?|crane|owl|parrot"],
    "hiking": [r"hik\w+|backpack\w*"],
    "someone jumping": [r"jump\w*|leap\w*"],
    "wearing sunglasses": [r"sunglasses"],
    "a lake": [r"lake|river|pond"],
    "baseball": [r"baseball|softball"],
    "at night": [r"night\w*|dark"],
    "people sitting at a table": [r"table|restaurant"],
    "a fountain": [r"fountains?|sprinklers?"],
    "a white dog": [r"white (\w+ )?dogs?"],
    "a person wearing a hat": [r"hats?|caps?"],
}


def listed(text: str) -> list[str]:
    return [each.strip() for each in text.replace("\n", ",").split(",") if each.strip()]


# For each collection, things that it shows and things that it lacks. These too are model-labelled,
# and were written before any search for them. The rule for a match was tuned on the first four.
PRESENT = {
    "msrc": """cow, a flock of sheep, an aeroplane on the grass, bicycles, a parked car, a face,
        flowers, a road sign, a bird, books on a shelf, chair, a cat, dog, boats in a harbour,
        a brick building, trees, a bench, people standing outdoors, water, ducks""",
    "archive": """a church, farm, children, a man in a hat, a wooden house, cars, a factory, river,
        a woman, workers, a field, a shop front, mountains, a street, a family, trees, a porch,
        machinery, a boat, smoke""",
    "posters": """a gun, a car, a couple kissing, a dog, a cartoon animal, an explosion, a skull,
        a spaceship, a woman in a red dress, a cowboy, a soldier, a man in sunglasses, a monster,
        a city skyline, the sea, a child, a motorcycle, a sword, an eye, a horse, a robot,
        a man in a suit, the moon, a bride, a helicopter""",
    "postcards": """a church, soldiers, a ship, a horse, a portrait of a man, a tower, a statue,
        mother and child, a bridge, the sea, a door, a cannon, ruins, a market, a city square,
        a painting, a woman, a uniform, arches, trees""",
    "flickr": """a trampoline, a frisbee, a tent, a parade, a wedding, a tennis player,
        a hockey game, a waterfall, an umbrella, a cigarette, a train, a cow, fishing, wrestling,
        a camera, soap bubbles, a flag, a gymnast, a sledge, a mobile phone, graffiti, a balloon,
        a kite, a puddle, a costume""",
    "memes": """Spider-Man, an iceberg, a mushroom cloud, Jesus, the Statue of Liberty, Pikachu,
        a glowing brain, a motorway exit, Batman, a hammer and sickle, penguins, a cigarette,
        a sinking ship, private jets, an orangutan, a futuristic city, an old man, a horse,
        a placard, Bugs Bunny, a playing card, a train, a chimpanzee, a bearded man, a big wave""",
    "corel": """a jet, a bear, a bridge, horses, ruins, a statue, desert, a train, a temple,
        a tiger, a garden, coral, a fox, swimmers, a sunset, a nest, frost, a fish, a castle,
        an elk, a racing car, a zebra, monks, an iguana, an elephant""",
}
ABSENT = {
    "msrc": """a tiger, a submarine, an operating theatre, a wedding cake, a volcano erupting,
        a chess board, an astronaut, sushi, a violin, a circuit board, a camel, a boxing match,
        an x-ray, a jellyfish, a tank, the pyramids, a sewing machine, a lion, skiing, pizza,
        a dinosaur, a bar chart, a giraffe, a microwave oven, ballet dancers""",
    "archive": """a smartphone, a panda, a coral reef, a robot, sushi, an astronaut, a laptop,
        a zebra, the Eiffel Tower, a video game, penguins, a sumo wrestler, a galaxy, a kangaroo,
        an MRI scan, a dragon, a hamburger, a snowboarder, a gorilla, the Taj Mahal, a comic strip,
        a drone, an octopus, a formula one car, a peacock""",
    "posters": """a microscope slide of bacteria, a spreadsheet, a bowl of ramen, a sewing pattern,
        a dishwasher, a weather map, a combine harvester, an ultrasound scan, a plate of sushi,
        a circuit diagram, a wind farm, a knitted sock, a supermarket receipt, a lichen, a stapler,
        a floor plan, a platypus, a potter's wheel, a sudoku, a cheese board, a fossil ammonite,
        a lawn sprinkler, an artichoke, a curling stone, a barcode scanner""",
    "postcards": """a microscope slide of bacteria, a smartphone, an aeroplane, a giraffe, a pizza,
        a football match, a computer, a rocket, a cat, skiing, a cartoon, a guitar, a motorcycle,
        a shark, a birthday cake, a robot, a tennis player, a butterfly, a helicopter,
        an elephant""",
    "flickr": """a microscope slide of bacteria, a pie chart, a lunar rover, a sloth, an oyster,
        a papyrus scroll, a blast furnace, a lasagne, a zeppelin, a hippopotamus, sheet music,
        a hearing aid, a gramophone, a grandfather clock, a hurricane from space, a chameleon,
        a radio telescope, a pomegranate, a suit of armour, a tarantula, a wind tunnel,
        a cello case, a passport, a beaver, gold bars""",
    "memes": """a bagpiper, a loom, a kabuki actor, a plate of paella, a dartboard,
        a flamenco dancer, a mosaic floor, a seahorse, an ice hockey rink, a tuba, a croissant,
        a wax seal, an armadillo, a gramophone, a blacksmith's anvil, a roulette wheel,
        a dental x-ray, a geode, a lace doily, a flamingo, a banjo, a pomegranate, a ferris wheel,
        an archery target, a bonsai""",
    "corel": """a smartphone, a comic strip, an operating theatre, a bowl of cereal, a laptop,
        a spreadsheet, a boxing ring, a drum kit, a wedding dress, a circuit board, an astronaut,
        a chess game, a washing machine, a skateboard, a hamburger, a toothbrush, a robot,
        a classroom, a film poster, a basketball game, a sofa, a microscope, a Christmas tree,
        a wristwatch, a panda""",
}
