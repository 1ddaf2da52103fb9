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
